// Each function's name starts with the size of its result. A method's definition takes its type
// from its declaration.
#define KEPT __attribute__((used))

namespace space {
struct Triple {
    char bytes[3];
    void r0_method();
    long r4_method();
    static Triple r3_static();
    char &r2_reference();
};
KEPT void Triple::r0_method() { bytes[0] = 1; }
KEPT long Triple::r4_method() { return bytes[1]; }
KEPT Triple Triple::r3_static() { return Triple(); }
KEPT char &Triple::r2_reference() { return bytes[2]; }
KEPT bool r1_bool(int x) { return x; }
KEPT unsigned r2_unsigned(int x) { return x + 1; }
KEPT void r0_void() {}
}
