#include <stdlib.h>

static long min(long a, long b) { return a < b ? a : b; }

long measure(long n) {
  long *a = calloc(3 * n + 1, sizeof *a), *b = a + n, *row = b + n;
  if (!a) abort();
  for (long i = 0; i < n; i++) a[i] = i * i % 23, b[i] = i * 7 % 19, row[i + 1] = i + 1;
  for (long i = 1; i <= n; i++) {
    long diagonal = row[0];
    row[0] = i;
    for (long j = 1; j <= n; j++) {
      long above = row[j];
      row[j] = min(min(above, row[j - 1]) + 1, diagonal + (a[i - 1] != b[j - 1]));
      diagonal = above;
    }
  }
  long distance = row[n];
  free(a);
  return distance;
}
