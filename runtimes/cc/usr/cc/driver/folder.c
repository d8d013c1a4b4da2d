// Tells the C library where the program's working folder is.
//
// The library starts in the root. Left there, it would take a relative `tmp/a` for `/tmp/a`.

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// The lowest priority that is not reserved, so that it comes before the program's own constructors.
__attribute__((constructor(101))) static void enter_working_folder(void) {
    const char *folder = getenv("PWD");
    if (folder && folder[0] == '/') {
        chdir(folder);
    }
    errno = 0;
}
