long measure(long n) {
  static double values[10000];
  for (long i = 0; i < 10000; i++) values[i] = (double)(i % 7);
  double total = 0;
  for (long round = 0; round < n; round++)
    for (long i = 0; i < 10000; i++) total += values[i];
  return (long)total;
}
