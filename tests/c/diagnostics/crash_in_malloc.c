/* Crashes inside an allocator that has one lock for all threads, which is then never released. */
#include <pthread.h>
#include <shmem.h>

void *__libc_malloc(size_t bytes);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread volatile int crashes;

void *malloc(size_t bytes) {
    pthread_mutex_lock(&lock);
    if (crashes) *(volatile int *)(size_t)(crashes - 1) = 1;
    pthread_mutex_unlock(&lock);
    return __libc_malloc(bytes);
}

int main(void) {
    shmem_init();
    crashes = 1;
    return malloc(1) == NULL;
}
