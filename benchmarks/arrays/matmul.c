#include <stdlib.h>

long measure(long n) {
  double *a = calloc(3 * n * n, sizeof *a), *b = a + n * n, *c = b + n * n, total = 0;
  if (!a) abort();
  for (long i = 0; i < n * n; i++) a[i] = (double)(i % 7), b[i] = (double)(i % 5);
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double sum = 0;
      for (long k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  for (long i = 0; i < n * n; i++) total += c[i];
  free(a);
  return (long)total;
}
