// What the files of the runtime share with one another.
#ifndef HEFF_INTERNAL_H
#define HEFF_INTERNAL_H

#include "provider.h"

// Takes a unique object, and gives it with a new size, keeping that many words.
heff heff_grow(heff object, size_t size, size_t kept);

// Whether a string or an array is unique, once dead objects have let go of it. That is not waited for if it is small.
bool heff_is_alone(heff object);

// Growth is geometric, so that adding at the end takes constant time on average.
HEFF_INLINE size_t heff_grown_capacity(size_t length, size_t more) { return length + (more > length ? more : length); }

// Frees some of the dead objects that were left for later, and says whether there were any.
bool heff_free_some(void);
// Notes a change in the number of objects with finalizers. While there is one, nothing is left for later.
void heff_count_resources(int change);

// Hands the free objects of a thread that is ending to the others.
void heff_donate_pools(void);
void heff_end_freeing(void);
// Hands over a chain of free objects of one size.
void heff_give_to_all(heff first, heff last, size_t size);

// Whether two values are one object, or equal numbers.
bool heff_is_same(heff a, heff b);

void heff_drop_globals(void);
extern long long heff_large_objects;

// ---- Magnitudes: arrays of limbs, least significant first

typedef uint64_t heff_limb;
typedef unsigned __int128 heff_wide;

// These need `a_size >= b_size`, give the carry or borrow, and may write over either operand.
heff_limb heff_limbs_add(heff_limb *sum, const heff_limb *a, size_t a_size, const heff_limb *b, size_t b_size);
heff_limb heff_limbs_sub(heff_limb *rest, const heff_limb *a, size_t a_size, const heff_limb *b, size_t b_size);
int heff_limbs_compare(const heff_limb *a, const heff_limb *b, size_t size);
// Gives the limb that is carried out.
heff_limb heff_limbs_scale(heff_limb *product, const heff_limb *a, size_t size, heff_limb factor, heff_limb carry);
// Gives the remainder.
heff_limb heff_limbs_shrink(heff_limb *quotient, const heff_limb *a, size_t size, heff_limb divisor);
// These shift by fewer than 64 bits, and give the bits that fall off.
heff_limb heff_limbs_left(heff_limb *result, const heff_limb *a, size_t size, unsigned bits);
heff_limb heff_limbs_right(heff_limb *result, const heff_limb *a, size_t size, unsigned bits);
void heff_limbs_mul(heff_limb *product, const heff_limb *a, size_t a_size, const heff_limb *b, size_t b_size);
// Needs `a_size >= b_size`. The quotient has `a_size - b_size + 1` limbs, and the remainder `b_size`.
void heff_limbs_divide(heff_limb *quotient, heff_limb *remainder, const heff_limb *a, size_t a_size,
                       const heff_limb *b, size_t b_size);

// Borrows both, where the divisor is not 0. Rounds down.
void heff_int_divide(heff a, heff b, heff *quotient, heff *remainder);

// Writes the decimal digits so that they stop before `end`, and gives their start.
char *heff_digits(char *end, uint64_t number);

#endif
