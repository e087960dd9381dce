// Images. On CUDA they are texture and surface objects, and a sampler is an index among the textures.

// The backend fills these in.
struct pk_writable {
    bool is_normalized;
    ulong surface;
    int width, height, depth;
    ushort channels, channel_size;
    int lowest;    // The range of a channel's integers.
    uint highest;  // Both are zero for floats.
};
struct pk_readable {
    struct pk_writable facts;
    ulong textures[16];
};

// Bit by bit, as a variable index would have each work item copy the image to private memory.
#define PICK_2(at) (sampler & 1 ? image.textures[at + 1] : image.textures[at])
#define PICK_4(at) (sampler & 2 ? PICK_2(at + 2) : PICK_2(at))
#define PICK_8(at) (sampler & 4 ? PICK_4(at + 4) : PICK_4(at))

#define TEX(type, class) \
    if (is_3d) __asm__("tex.3d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];" \
        : class(color.x), class(color.y), class(color.z), class(color.w) : "l"(texture), "f"(at.x), "f"(at.y), "f"(at.z)); \
    else __asm__("tex.2d.v4." type ".f32 {%0, %1, %2, %3}, [%4, {%5, %6}];" \
        : class(color.x), class(color.y), class(color.z), class(color.w) : "l"(texture), "f"(at.x), "f"(at.y))

FOR(float, int, uint, 4) T pk_sample(T color, struct pk_readable image, uint sampler, float4 at, bool is_3d) {
    ulong texture = sampler & 8 ? PICK_8(8) : PICK_8(0);
    if (IS_FLOAT) { TEX("f32", "=f"); }
    else if (IS_SIGNED) { TEX("s32", "=r"); }
    else { TEX("u32", "=r"); }
    if (image.facts.channels < 4) color.z = 0, color.w = 1;
    if (image.facts.channels < 2) color.y = 0;
    return color;
}

#define SUST_OPERANDS \
    "l"(image.surface), "r"(at.x * size), "r"(at.y), "r"(at.z), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w), "h"((ushort)v.x)
#define SUST(type, values) \
    if (is_3d) __asm__ volatile("sust.b.3d" type ".zero [%0, {%1, %2, %3, %3}], {" values "};" :: SUST_OPERANDS); \
    else __asm__ volatile("sust.b.2d" type ".zero [%0, {%1, %2}], {" values "};" :: SUST_OPERANDS)

// Stores the low bits of each lane that the image has a channel for.
void pk_store_pixel(struct pk_writable image, int4 at, uint4 v, bool is_3d) {
    if (image.channel_size == 1) v.x = as_uint(convert_uchar4(v));
    else if (image.channel_size == 2) v.xy = as_uint2(convert_ushort4(v));
    int size = image.channels * image.channel_size;
    if (size == 4) { SUST(".b32", "%4"); }
    else if (size == 16) { SUST(".v4.b32", "%4, %5, %6, %7"); }
    else if (size == 8) { SUST(".v2.b32", "%4, %5"); }
    else if (size == 2) { SUST(".b16", "%8"); }
    else { SUST(".b8", "%8"); }
}

uint4 pk_channels(struct pk_writable image, uint4 color) { return min(color, image.highest); }
uint4 pk_channels(struct pk_writable image, int4 color) { return as_uint4(clamp(color, image.lowest, (int)image.highest)); }
uint4 pk_channels(struct pk_writable image, float4 color) {
    if (image.highest != 0) return pk_channels(image, convert_int4_rte(color * image.highest));
    return image.channel_size == 2 ? convert_uint4(as_ushort4(convert_half4(color))) : as_uint4(color);
}

// PoCL can give 0 for the alpha that an image lacks.
FOR(float, int, uint, 4) T pk_opaque(T color, int order) {
    if (order == CLK_R || order == CLK_RG) color.w = 1;
    return color;
}
#define FROM_DRIVER(Color, name, ...) \
    (IS_CPU ? pk_opaque(NATIVE(Color, #name, image, __VA_ARGS__), get_image_channel_order(image)) \
            : NATIVE(Color, #name, image, __VA_ARGS__))

#define WIDEN(Four, at) (vec_step(at) == 1 ? (Four)(at, 0, 0, 0) : vec_step(at) == 2 ? (Four)(at, 0, 0) : at)

#define EXPECT_WITHIN(problem, at, side, result) \
    if ((uint)at >= (uint)side(image)) { __builtin_fail(problem, at, side(image), image); return result; }
#define EXPECT_INSIDE(problem, is_3d, is_whole, result) \
    if (IS_SAFE && is_whole) { \
        EXPECT_WITHIN(problem, at.x, get_image_width, result) \
        EXPECT_WITHIN(problem, at.y, get_image_height, result) \
        if (is_3d) EXPECT_WITHIN(problem, at.z, get_image_depth, result) \
    }

#define PIXELS(Image, Index, Position, is_3d, is_whole, suffix, Color) \
    Color read_image##suffix(read_only Image image, sampler_t sampler, Position at) { \
        if (IS_OPENCL) return FROM_DRIVER(Color, read_image##suffix, sampler, at); \
        return pk_sample((Color)0, AS(struct pk_readable, image), AS(uint, sampler), WIDEN(float4, at), is_3d); \
    } \
    Color read_image##suffix(read_only Image image, sampler_t sampler, Index at) { \
        if (IS_OPENCL) return FROM_DRIVER(Color, read_image##suffix, sampler, at); \
        return read_image##suffix(image, sampler, (Position)at + 0.5f); \
    } \
    OPEN Color read_image##suffix(read_only Image image, Index at) { \
        EXPECT_INSIDE(PROBLEM_READ, is_3d, is_whole, 0) \
        return IS_OPENCL ? FROM_DRIVER(Color, read_image##suffix, at) : read_image##suffix(image, (sampler_t)CLK_FILTER_NEAREST, at); \
    } \
    OPEN void write_image##suffix(write_only Image image, Index at, Color color) { \
        EXPECT_INSIDE(PROBLEM_WRITE, is_3d, is_whole, ) \
        if (IS_OPENCL) NATIVE(void, "write_image" #suffix, image, at, color); \
        else pk_write_image(image, at, color); \
    } \
    void pk_write_image(write_only Image image, Index at, Color color) { \
        struct pk_writable facts = AS(struct pk_writable, image); \
        pk_store_pixel(facts, WIDEN(int4, at), pk_channels(facts, color), is_3d); \
    }

int pk_channel_order(struct pk_writable image) { return image.channels == 1 ? CLK_R : image.channels == 2 ? CLK_RG : CLK_RGBA; }

#define FACT_AS(Type, Image, name, value) \
    DRIVER Type name(read_only Image image) { struct pk_writable facts = AS(struct pk_readable, image).facts; return value; } \
    DRIVER Type name(write_only Image image) { struct pk_writable facts = AS(struct pk_writable, image); return value; }
#define FACT(...) FACT_AS(int, __VA_ARGS__)

#define HALF_PIXELS(Image, Index, Position) \
    half4 read_imageh(read_only Image image, sampler_t sampler, Position at) { return (half4)read_imagef(image, sampler, at); } \
    half4 read_imageh(read_only Image image, sampler_t sampler, Index at) { return (half4)read_imagef(image, sampler, at); } \
    OPEN half4 read_imageh(read_only Image image, Index at) { return (half4)read_imagef(image, at); } \
    OPEN void write_imageh(write_only Image image, Index at, half4 color) { write_imagef(image, at, (float4)color); }

// Only an image that `is_whole`, with two or three sides and no layers, can be an argument.
#define IMAGE(Image, Index, Position, is_3d, is_whole) \
    PIXELS(Image, Index, Position, is_3d, is_whole, f, float4) \
    PIXELS(Image, Index, Position, is_3d, is_whole, i, int4) \
    PIXELS(Image, Index, Position, is_3d, is_whole, ui, uint4) \
    HALF_PIXELS(Image, Index, Position) \
    FACT(Image, get_image_width, facts.width) \
    FACT(Image, get_image_channel_order, pk_channel_order(facts)) \
    FACT(Image, get_image_channel_data_type, pk_channel_type(facts))

int pk_channel_type(struct pk_writable image) {
    if (image.highest == 0) return image.channel_size == 2 ? CLK_HALF_FLOAT : CLK_FLOAT;
    bool is_signed = image.lowest < 0;
    if (image.is_normalized) return (is_signed ? CLK_SNORM_INT8 : CLK_UNORM_INT8) + image.channel_size / 2;
    return (is_signed ? CLK_SIGNED_INT8 : CLK_UNSIGNED_INT8) + image.channel_size / 2;
}

IMAGE(image1d_t, int, float, false, false)
IMAGE(image1d_buffer_t, int, float, false, false)
IMAGE(image1d_array_t, int2, float2, false, false)
IMAGE(image2d_t, int2, float2, false, true)
IMAGE(image2d_array_t, int4, float4, true, false)
IMAGE(image3d_t, int4, float4, true, true)

FACT(image2d_t, get_image_height, facts.height)
FACT(image2d_array_t, get_image_height, facts.height)
FACT(image3d_t, get_image_height, facts.height)
FACT(image3d_t, get_image_depth, facts.depth)
FACT_AS(size_t, image1d_array_t, get_image_array_size, facts.height)
FACT_AS(size_t, image2d_array_t, get_image_array_size, facts.depth)

#define DIMENSIONS(access) \
    int2 get_image_dim(access image2d_t image) { return (int2)(get_image_width(image), get_image_height(image)); } \
    int2 get_image_dim(access image2d_array_t image) { return (int2)(get_image_width(image), get_image_height(image)); } \
    int4 get_image_dim(access image3d_t image) { \
        return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); \
    }
DIMENSIONS(read_only)
DIMENSIONS(write_only)
