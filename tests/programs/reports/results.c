/* Each function's name starts with the size of its result. */
#include <stdint.h>

#define RETURNS(bytes, type, name)                      \
    _Static_assert(sizeof(type) == bytes, #name);       \
    __attribute__((used)) type r##bytes##_##name(void)  \
    {                                                   \
        static type value;                              \
        return value;                                   \
    }

typedef void nothing;
typedef const volatile uint16_t qualified;
typedef void (*callback)(void);
typedef struct later later;
later *pointer;
struct later { char bytes[5]; };
struct large { char bytes[20]; };
union either { long number; char letter; };
enum wide { WIDE = 300 };
enum __attribute__((packed)) narrow { NARROW };

__attribute__((used)) void r0_void(void) {}
__attribute__((used)) nothing r0_typedef(void) { pointer = 0; }
RETURNS(1, char, char)
RETURNS(1, _Bool, bool)
RETURNS(1, enum narrow, enum)
RETURNS(2, enum wide, enum)
RETURNS(2, int, int)
RETURNS(2, qualified, qualified)
RETURNS(2, void *, pointer)
RETURNS(2, callback, callback)
RETURNS(4, uint32_t, typedef)
RETURNS(4, float, float)
RETURNS(4, union either, union)
RETURNS(5, later, struct)
RETURNS(8, int64_t, typedef)
RETURNS(20, struct large, struct)

/* It is inlined as well, so its own code takes its type from an abstract origin. */
static inline __attribute__((used, always_inline)) long r4_inlined(long x) { return x + 1; }

int main(void) { return r4_inlined((int)pointer); }
