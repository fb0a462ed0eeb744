long measure(long n) {
  static double xs[2000], ys[2000];
  for (long i = 0; i < 2000; i++) xs[i] = (double)(i % 7), ys[i] = 1;
  for (long round = 0; round < n; round++)
    for (long i = 0; i < 2000; i++) ys[i] = 0.5 * xs[i] + ys[i];
  double total = 0;
  for (long i = 0; i < 2000; i++) total += ys[i];
  return (long)total;
}
