// The terms that an algorithm works on: `term(operands..., i)` for each index `i`.
//
// OPERANDS lists each operand's type and name, under the macro for its role: each element of a
// buffer, the element before that, a buffer's only element, or a value.

#define AS_VIEW(Type, name) INPUT(name),
#define AS_PARAMETER(Type, name) Type name,
#define OPERAND_PARAMETERS OPERANDS(AS_VIEW, AS_VIEW, AS_VIEW, AS_PARAMETER) ulong n

#define AS_POINTER_FIELD(Type, name) GLOBAL const Type* name;
#define AS_FIELD(Type, name) Type name;
typedef struct {
    OPERANDS(AS_POINTER_FIELD, AS_POINTER_FIELD, AS_FIELD, AS_FIELD)
    ulong n;
} Operands;

#define AS_POINTER(Type, name) READ(Type, name),
#define AS_CONTENT(Type, name) *READ(Type, name),
#define AS_IS(Type, name) name,
#define GIVEN_OPERANDS {OPERANDS(AS_POINTER, AS_POINTER, AS_CONTENT, AS_IS) n}

#define AT_INDEX(Type, name) operands.name[i],
#define BEFORE_INDEX(Type, name) operands.name[i - (i > 0)],
#define AS_HELD(Type, name) operands.name,
INLINE Term term_at(Operands operands, ulong i) { return term(OPERANDS(AT_INDEX, BEFORE_INDEX, AS_HELD, AS_HELD) i); }
