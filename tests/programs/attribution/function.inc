; Opens and closes a function that states its type and size, as a compiler's do.
.macro FUNCTION name
        .global \name
        .type \name, @function
\name:
.endm

.macro END name
        .size \name, . - \name
.endm
