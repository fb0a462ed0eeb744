#include <math.h>

long measure(long n) {
  double s[30];
  for (long i = 0; i < 30; i++) s[i] = (double)(i * i % 11) / (i % 6 < 3 ? 1 : 50);
  for (long step = 0; step < n; step++) {
    for (long i = 0; i < 5; i++)
      for (long j = i + 1; j < 5; j++) {
        double dx = s[6 * i] - s[6 * j], dy = s[6 * i + 1] - s[6 * j + 1], dz = s[6 * i + 2] - s[6 * j + 2];
        double square = dx * dx + dy * dy + dz * dz + 0.5, pull = 0.01 / (square * sqrt(square));
        s[6 * i + 3] -= dx * pull, s[6 * i + 4] -= dy * pull, s[6 * i + 5] -= dz * pull;
        s[6 * j + 3] += dx * pull, s[6 * j + 4] += dy * pull, s[6 * j + 5] += dz * pull;
      }
    for (long i = 0; i < 5; i++)
      for (long axis = 0; axis < 3; axis++) s[6 * i + axis] += 0.01 * s[6 * i + axis + 3];
  }
  return (long)floor(1000 * s[0]);
}
