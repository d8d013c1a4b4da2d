"""`judge cpp`, and a task's own programs in C++."""

from expect import Example

TOOLS = ["cc", "python"]
CASES = [{"stdin": "1 2", "stdout": "3"}, {"stdin": "7000 431", "stdout": "7431"}]
MOODY = r"""
#include <cstdio>
#include <cstdlib>
int depth(volatile int n) { return n ? (depth(n - 1) * 3 + 1) % 7 : 0; }
int main() {
    volatile long long a, b;
    scanf("%lld %lld", &a, &b);
    while (a == -1) {}
    if (a == -2) abort();
    if (a == -3) return 4;
    if (a == -4) a = depth(200000) / 7;
    if (a == -5) a = fopen("/in/cases", "r") != nullptr;
    printf("%lld\n", a + b);
}
"""
CHECKER = r"""
#include <cstdio>
int main(int, char **paths) {
    int printed = 1;
    fscanf(fopen(paths[2], "r"), "%d", &printed);
    return printed % 2;
}
"""
INTERACTOR = "import sys\nprint(open(sys.argv[1]).read())\nsys.exit(input() != '3')"


def example(name, solution, task, *expected, **more):
    return Example(name, {**task, "solution": solution}, *expected, tool="cpp", **more)


def examples():
    reply = f"<think></think>```cpp\n{MOODY}```\nUse it so:\n```\n./a\n```"
    yield example("reply", reply, {"cases": CASES, "markdown": True}, "pass", "pass pass")
    moods = [{"stdin": f"{-mood} 0", "stdout": "0"} for mood in range(1, 7)]
    statuses = "out-of-fuel error error pass pass wrong"
    yield example("endings", MOODY, {"cases": moods, "seconds": 0.02}, "fail", statuses)
    yield example(
        "no compile", "int main() { x; }", {"cases": CASES}, "fail", "error error", says="'x'"
    )
    yield example(
        "no header", "#include <immintrin.h>\nint main() {}", {"cases": CASES}, "undecided"
    )
    even = {"cases": [{"stdin": "1 1"}, {"stdin": "1 2"}], "checker": CHECKER}
    yield example("checker", MOODY, even, "fail", "pass wrong")
    yield example(
        "interactor", MOODY, {"cases": CASES, "interactor": INTERACTOR}, "fail", "pass wrong"
    )
