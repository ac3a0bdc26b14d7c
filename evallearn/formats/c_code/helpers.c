// A set of squares, or any other integer that may use all its 64 bits.
typedef int64_t Bits;

// The sum of one side's terms. Like a weight, it packs the opening above the endgame.
typedef struct {
    int64_t total;
} Terms;

static inline void add(Terms *terms, int64_t weight, int64_t times) {
    terms->total += weight * times;
}

static inline int64_t checked(int64_t index, int64_t length) {
    assert(0 <= index && index < length);
    (void)length;
    return index;
}

// As in Python, a negative index counts from the end.
static inline int64_t list_index(int64_t index, int64_t length) {
    return checked(index < 0 ? index + length : index, length);
}

static inline Bits wrapping_add(Bits a, Bits b) { return (Bits)((uint64_t)a + (uint64_t)b); }

static inline Bits wrapping_subtract(Bits a, Bits b) { return (Bits)((uint64_t)a - (uint64_t)b); }

static inline Bits multiply(Bits a, Bits b) { return (Bits)((uint64_t)a * (uint64_t)b); }

static inline Bits shift_left(Bits bits, int64_t by) { return (Bits)((uint64_t)bits << (by & 63)); }

// Zeros come in from the top.
static inline Bits shift_right(Bits bits, int64_t by) {
    return (Bits)((uint64_t)bits >> (by & 63));
}

static inline Bits without_first(Bits bits) { return bits & (Bits)((uint64_t)bits - 1); }

// How many bits are set.
static inline int64_t count(Bits bits) {
#ifdef __GNUC__
    return __builtin_popcountll((uint64_t)bits);
#else
    uint64_t sums = (uint64_t)bits - ((uint64_t)bits >> 1 & 0x5555555555555555u);
    sums = (sums & 0x3333333333333333u) + (sums >> 2 & 0x3333333333333333u);
    return (int64_t)(((sums + (sums >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
#endif
}

// The index of the lowest set bit; 64 if there is none.
static inline int64_t first(Bits bits) {
#ifdef __GNUC__
    return bits ? __builtin_ctzll((uint64_t)bits) : 64;
#else
    return count(~bits & wrapping_subtract(bits, 1));
#endif
}

// The index of the highest set bit; -1 if there is none.
static inline int64_t last(Bits bits) {
#ifdef __GNUC__
    return bits ? 63 - __builtin_clzll((uint64_t)bits) : -1;
#else
    for (int by = 1; by < 64; by *= 2) bits |= shift_right(bits, by);
    return count(bits) - 1;
#endif
}

// Exchanges each group of bits in `lower` with the group that is `by` places above it.
static inline Bits swap_groups(Bits bits, Bits lower, int64_t by) {
    return (shift_right(bits, by) & lower) | shift_left(bits & lower, by);
}

static inline Bits reverse_bytes(Bits bits) {
#ifdef __GNUC__
    return (Bits)__builtin_bswap64((uint64_t)bits);
#else
    bits = swap_groups(swap_groups(bits, 0x00FF00FF00FF00FF, 8), 0x0000FFFF0000FFFF, 16);
    return swap_groups(bits, 0x00000000FFFFFFFF, 32);
#endif
}

static inline Bits reverse_bits(Bits bits) {
    bits = swap_groups(swap_groups(bits, 0x5555555555555555, 1), 0x3333333333333333, 2);
    return reverse_bytes(swap_groups(bits, 0x0F0F0F0F0F0F0F0F, 4));
}

// The quotient rounded toward zero, so that it treats both players alike.
static inline int64_t divide(int64_t a, int64_t b) { return a / b; }

// Python's `a // b`, which rounds down.
static inline int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

// Python's `a % b`, which has the sign of b.
static inline int64_t floor_modulo(int64_t a, int64_t b) {
    return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}

static inline int64_t smaller(int64_t a, int64_t b) { return b < a ? b : a; }

static inline int64_t larger(int64_t a, int64_t b) { return b > a ? b : a; }

static inline int64_t absolute(int64_t a) { return a < 0 ? wrapping_subtract(0, a) : a; }

static inline double real_smaller(double a, double b) { return b < a ? b : a; }

static inline double real_larger(double a, double b) { return b > a ? b : a; }

static inline double real_absolute(double a) { return a < 0 ? -a : a; }

static inline int64_t round_down(double real) {
    return (int64_t)real - (real < (double)(int64_t)real);
}

static inline int64_t round_up(double real) { return -round_down(-real); }

// Python's `round`, which takes a half to the even side.
static inline int64_t round_to_even(double real) {
    int64_t below = round_down(real);
    double middle = (double)below + 0.5;
    return below + (real > middle || (real >= middle && (below & 1)));
}

static inline Bits power(Bits base, int64_t exponent) {
    Bits result = exponent >= 0 || base == 1 || base == -1;
    for (exponent = absolute(exponent); exponent; exponent >>= 1, base = multiply(base, base))
        if (exponent & 1) result = multiply(result, base);
    return result;
}

static inline double real_power(double base, int64_t exponent) {
    double result = 1;
    for (int64_t left = absolute(exponent); left; left >>= 1, base *= base)
        if (left & 1) result *= base;
    return exponent < 0 ? 1 / result : result;
}
