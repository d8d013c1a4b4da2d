// What is precompiled when the compiler is installed.

#include <bits/stdc++.h>
