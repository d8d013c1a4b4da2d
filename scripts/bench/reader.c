/* Reads a file to its end, and prints how many bytes it has. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **words) {
    static char block[1 << 16];
    int file = count == 2 ? open(words[1], O_RDONLY) : -1;
    long long total = 0, got;
    while ((got = read(file, block, sizeof block)) > 0) total += got;
    printf("%lld\n", total);
    return got < 0;
}
