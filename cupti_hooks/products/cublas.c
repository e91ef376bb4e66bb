/* Reads the sizes and types of a matrix product from the arguments of cuBLAS and cuBLASLt. The
 * numbers here are those of cublas_api.h and cublasLt.h, which a build need not have. */
#include <dlfcn.h>
#include <library_types.h>
#include <string.h>

#include "cupti_hooks/products/exports.h"
#include "cupti_hooks/products/products.h"
#include "cupti_hooks/support/errand.h"
#include "cupti_hooks/support/import_slots.h"
#include "cupti_hooks/tracing/feature.h"

#define CUBLAS "libcublas.so"
#define CUBLAS_LT "libcublasLt.so"

enum {
	REGISTER_ARGUMENTS = 6,
	NOT_TRANSPOSED = 0,
	MATH_MODE_BITS = 0xf,
	MATH_TF32 = 3,
	COMPUTE_32F = 68,
	COMPUTE_FAST_16F = 74,
	COMPUTE_FAST_16BF = 75,
	COMPUTE_FAST_TF32 = 77,
	LAYOUT_TYPE = 0,
	LAYOUT_ROWS = 2,
	LAYOUT_COLUMNS = 3,
	LAYOUT_LEADING = 4,
	LAYOUT_BATCH = 5,
	MATMUL_COMPUTE_TYPE = 0,
	MATMUL_TRANSPOSE_A = 3,
};

/* Where a function has each argument, counted from 0. That is the handle, so 0 also means none. */
struct signature {
	uint8_t leading[3];
	uint8_t batch, input_type, output_type, compute_type;
	bool is_vector;  /* gemv */
	bool is_matmul;  /* cublasLtMatmul */
	bool is_64_bits; /* its sizes */
	uint8_t type;    /* cudaDataType, where its name gives it */
};

/* For each kind of function: its number of arguments, and its signature. */
#define GEMM 14, .leading = {8, 10, 13}
#define BATCHED 15, .leading = {8, 10, 13}, .batch = 14
#define STRIDED 18, .leading = {8, 11, 15}, .batch = 17
#define TYPED(count) count, .leading = {9, 12, 16}, .input_type = 8, .output_type = 15
#define STRIDED_EX                                                                                 \
	23, .leading = {9, 13, 18}, .input_type = 8, .output_type = 17, .batch = 20,               \
	    .compute_type = 21
#define GEMV(count) count, .is_vector = true

#define BOTH_WIDTHS(X, name, ...) X(name, __VA_ARGS__) X(name##_64, __VA_ARGS__, .is_64_bits = true)
#define FAMILY(X, name, plain_suffix, data_type)                                                   \
	BOTH_WIDTHS(X, name##plain_suffix, GEMM, .type = (data_type))                              \
	BOTH_WIDTHS(X, name##Batched, BATCHED, .type = (data_type))                                \
	BOTH_WIDTHS(X, name##StridedBatched, STRIDED, .type = (data_type))
#define PRECISION(X, letter, data_type)                                                            \
	FAMILY(X, letter##gemm, _v2, data_type)                                                    \
	BOTH_WIDTHS(X, letter##gemv_v2, GEMV(12), .type = (data_type))                             \
	BOTH_WIDTHS(X, letter##gemvBatched, GEMV(13), .batch = 12, .type = (data_type))            \
	BOTH_WIDTHS(X, letter##gemvStridedBatched, GEMV(16), .batch = 15, .type = (data_type))

/* X(name after "cublas", number of arguments, members of its signature) */
#define CUBLAS_FUNCTIONS(X)                                                                        \
	PRECISION(X, S, CUDA_R_32F)                                                                \
	PRECISION(X, D, CUDA_R_64F)                                                                \
	PRECISION(X, C, CUDA_C_32F)                                                                \
	PRECISION(X, Z, CUDA_C_64F)                                                                \
	FAMILY(X, Hgemm, , CUDA_R_16F)                                                             \
	BOTH_WIDTHS(X, SgemmEx, TYPED(17))                                                         \
	BOTH_WIDTHS(X, CgemmEx, TYPED(17))                                                         \
	BOTH_WIDTHS(X, GemmEx, TYPED(19), .compute_type = 17)                                      \
	BOTH_WIDTHS(X, GemmBatchedEx, TYPED(20), .batch = 17, .compute_type = 18)                  \
	BOTH_WIDTHS(X, GemmStridedBatchedEx, STRIDED_EX)
#define LT_FUNCTIONS(X) X(LtMatmul, 16, .is_matmul = true)

typedef int attribute_getter(uint64_t descriptor, int attribute, void *value, size_t size,
			     size_t *written);

/* Each is set before the wrappers that need it can be called. */
static int (*get_math_mode)(uint64_t handle, int *mode);
static attribute_getter *get_layout_attribute, *get_matmul_attribute;
static bool is_tf32_forbidden;

static uint16_t flags_of(uint32_t compute_type)
{
	if (compute_type == COMPUTE_FAST_16F || compute_type == COMPUTE_FAST_16BF)
		return SPOOL_PRODUCT_AS_16_BITS;
	return compute_type == COMPUTE_FAST_TF32 && !is_tf32_forbidden ? SPOOL_PRODUCT_AS_TF32 : 0;
}

static bool allows_tf32(uint64_t handle)
{
	int mode = 0;
	return handle && get_math_mode && get_math_mode(handle, &mode) == 0 &&
	       (mode & MATH_MODE_BITS) == MATH_TF32;
}

/* The upper half of a 32-bit argument's word is undefined. */
static int64_t size_at(const struct signature *signature, const uint64_t *words, size_t index)
{
	return signature->is_64_bits ? (int64_t)words[index] : (int32_t)words[index];
}

static void read_blas(const struct signature *at, const uint64_t *words,
		      struct spool_product *product)
{
	product->batch = at->batch ? size_at(at, words, at->batch) : 1;
	product->input_type = at->input_type ? (uint32_t)words[at->input_type] : at->type;
	product->output_type = at->output_type ? (uint32_t)words[at->output_type] : at->type;
	if (at->is_vector) {
		bool is_transposed = (int)words[1] != NOT_TRANSPOSED;
		product->m = size_at(at, words, 2 + is_transposed);
		product->n = 1;
		product->k = size_at(at, words, 3 - is_transposed);
		return;
	}
	product->m = size_at(at, words, 3);
	product->n = size_at(at, words, 4);
	product->k = size_at(at, words, 5);
	for (size_t i = 0; i < COUNT_OF(at->leading); i++)
		product->leading[i] = size_at(at, words, at->leading[i]);

	uint32_t compute_type = at->compute_type ? (uint32_t)words[at->compute_type] : COMPUTE_32F;
	if (compute_type == COMPUTE_32F &&
	    (product->input_type == CUDA_R_32F || product->input_type == CUDA_C_32F) &&
	    allows_tf32(words[0]))
		compute_type = COMPUTE_FAST_TF32;
	product->head.flags = flags_of(compute_type);
}

#define GET(getter, descriptor, attribute, variable)                                               \
	((descriptor) &&                                                                           \
	 (getter)(descriptor, attribute, &(variable), sizeof(variable), &(size_t){0}) == 0)
#define GET_LAYOUT(...) GET(get_layout_attribute, __VA_ARGS__)

static bool read_matmul(const uint64_t *words, struct spool_product *product)
{
	uint64_t operation = words[1], a = words[4], b = words[6], result = words[11];
	int32_t transpose = 0, compute_type = 0, batch = 0;
	bool is_read = GET(get_matmul_attribute, operation, MATMUL_TRANSPOSE_A, transpose) &&
		       GET(get_matmul_attribute, operation, MATMUL_COMPUTE_TYPE, compute_type) &&
		       GET_LAYOUT(result, LAYOUT_ROWS, product->m) &&
		       GET_LAYOUT(result, LAYOUT_COLUMNS, product->n) &&
		       GET_LAYOUT(a, transpose == NOT_TRANSPOSED ? LAYOUT_COLUMNS : LAYOUT_ROWS,
				  product->k) &&
		       GET_LAYOUT(result, LAYOUT_BATCH, batch) &&
		       GET_LAYOUT(a, LAYOUT_TYPE, product->input_type) &&
		       GET_LAYOUT(result, LAYOUT_TYPE, product->output_type) &&
		       GET_LAYOUT(a, LAYOUT_LEADING, product->leading[0]) &&
		       GET_LAYOUT(b, LAYOUT_LEADING, product->leading[1]) &&
		       GET_LAYOUT(result, LAYOUT_LEADING, product->leading[2]);
	product->batch = batch;
	product->head.flags = flags_of(compute_type);
	return is_read;
}

/* Not inlined, since there are many wrappers. */
__attribute__((noinline)) static bool begin(const struct signature *signature,
					    const uint64_t *words)
{
	struct spool_product product = {0};
	if (!products_are_wanted())
		return false;
	if (!signature->is_matmul)
		read_blas(signature, words, &product);
	else if (!read_matmul(words, &product))
		return false;
	return products_begin(&product);
}

/* Every argument is an integer or a pointer. So on x86-64 the first six come in registers, and the
 * rest lie on the stack just as one struct of words would. */
#define DEFINE_WRAPPER(name, count, ...)                                                           \
	struct name##_rest {                                                                       \
		uint64_t words[(count)-REGISTER_ARGUMENTS];                                        \
	};                                                                                         \
	static const void *_Atomic name##_original;                                                \
	static int name##_wrapper(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,      \
				  uint64_t f, struct name##_rest rest)                             \
	{                                                                                          \
		static const struct signature signature = {__VA_ARGS__};                           \
		uint64_t words[count] = {a, b, c, d, e, f};                                        \
		memcpy(words + REGISTER_ARGUMENTS, &rest, sizeof rest);                            \
		bool has_begun = begin(&signature, words);                                         \
		__typeof__(name##_wrapper) *original = LOAD_ACQUIRE(name##_original);              \
		int status = original(a, b, c, d, e, f, rest);                                     \
		if (has_begun)                                                                     \
			products_end();                                                            \
		return status;                                                                     \
	}
#define REDIRECTION(name, ...) {"cublas" #name, name##_wrapper, &name##_original},

CUBLAS_FUNCTIONS(DEFINE_WRAPPER)
LT_FUNCTIONS(DEFINE_WRAPPER)

static bool attach_cublas(void)
{
	static const struct redirection redirections[] = {CUBLAS_FUNCTIONS(REDIRECTION)};
	void *library = exports_open(CUBLAS);
	if (!library)
		return false;
	get_math_mode = dlsym(library, "cublasGetMathMode");
	exports_redirect(library, redirections, COUNT_OF(redirections));
	return true;
}

static bool attach_cublas_lt(void)
{
	static const struct redirection redirections[] = {LT_FUNCTIONS(REDIRECTION)};
	void *library = exports_open(CUBLAS_LT);
	if (!library)
		return false;
	get_layout_attribute = dlsym(library, "cublasLtMatrixLayoutGetAttribute");
	get_matmul_attribute = dlsym(library, "cublasLtMatmulDescGetAttribute");
	if (get_layout_attribute && get_matmul_attribute)
		exports_redirect(library, redirections, COUNT_OF(redirections));
	return true;
}

static _Atomic bool has_cublas, has_cublas_lt;

static void attach_loaded(void)
{
	has_cublas_lt = has_cublas_lt || attach_cublas_lt();
	has_cublas = has_cublas || attach_cublas();
}

static bool has_new_library(void)
{
	static uint64_t seen_load_count;
	uint64_t load_count = import_slots_load_count();
	if (load_count == seen_load_count)
		return false;
	seen_load_count = load_count;
	return (!has_cublas && exports_is_loaded(CUBLAS)) ||
	       (!has_cublas_lt && exports_is_loaded(CUBLAS_LT));
}

static void attach(void)
{
	static struct errand errand = {.is_needed = has_new_library, .run = attach_loaded};
	if (!has_cublas || !has_cublas_lt)
		errand_do(&errand);
}

/* A library that is loaded later makes one of these calls as it sets itself up. */
static uint8_t wants(const struct api *api)
{
	return api_matches(api, "cuMemAlloc_v2") || api_matches(api, "cuLibraryLoadData");
}

static void leave(struct thread *thread, const struct driver_call *call)
{
	(void)thread, (void)call;
	attach();
}

static bool wants_kernel(struct thread *thread, CUfunction function, const char *symbol)
{
	(void)thread, (void)function, (void)symbol;
	attach();
	return false;
}

static void init(void)
{
	const char *override = getenv("NVIDIA_TF32_OVERRIDE");
	is_tf32_forbidden = override && strcmp(override, "0") == 0;
}

const struct feature cublas_feature = {
	.init = init,
	.start = attach,
	.wants = wants,
	.wants_kernel = wants_kernel,
	.leave = leave,
};
