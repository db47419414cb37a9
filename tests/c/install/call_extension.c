/* Loads the Rust library that its argument names, which passes 42 to the other PE. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    long (*pass_round)(void) = library ? (long (*)(void))dlsym(library, "pass_round") : NULL;
    if (!pass_round) fprintf(stderr, "%s\n", dlerror());
    return pass_round && pass_round() == 42 ? 0 : 1;
}
