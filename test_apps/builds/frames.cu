// Frames that the optimiser removes or merges, and stacks that are hard to walk.
#include <functional>

#include "../support.cuh"

#define OUTLINE __attribute__((noinline))
#define NO_TAIL_CALL asm volatile("")

__global__ void touch(int)
{
}

// case: tail_call

OUTLINE void ends_with_launch(int value)
{
	touch<<<1, 1>>>(value); // expect: touch (kernels=3)
}

OUTLINE void ends_with_memset(void *memory)
{
	cudaMemset(memory, 0, 16); // expect: cudaMemset (memsets=1)
}

static void tail_call()
{
	for (int i = 0; i < 3; i++)
		ends_with_launch(i); // the caller of the launch
	void *memory;
	check(cudaMalloc(&memory, 16));
	ends_with_memset(memory); // the caller of the memset
	check(cudaFree(memory));
}

// case: copied_tail_call

// <<<>>> is a branch, and gcc ends each side of it with a jump of its own to the next call.
OUTLINE void launches_then_clears(void *memory, int blocks)
{
	touch<<<blocks, 1>>>(0);   // expect: touch (kernels=1)
	cudaMemset(memory, 0, 16); // expect: cudaMemset (memsets=1)
}

static void copied_tail_call()
{
	void *memory;
	check(cudaMalloc(&memory, 16));
	launches_then_clears(memory, 1);
	check(cudaFree(memory));
}

// case: wrapped_tail_call

static void wrapped_tail_call()
{
	std::function<void(int)> step = [](int value) {
		touch<<<1, 1>>>(value); // expect: touch (kernels=1)
	};
	auto *volatile hidden = &step;
	(*hidden)(1); // the call of the wrapper
	NO_TAIL_CALL;
}

// case: virtual_tail_call

struct task {
	OUTLINE virtual void run(int value)
	{
		touch<<<1, 1>>>(value); // expect: touch (kernels=1)
	}
};

static void virtual_tail_call()
{
	task object, *volatile hidden = &object;
	hidden->run(1); // the virtual call
	NO_TAIL_CALL;
}

// case: folded

static OUTLINE void forward(void *memory)
{
	cudaMemset(memory, 0, 16); // expect: cudaMemset (memsets=3)
	cudaDeviceSynchronize();
}

static OUTLINE void backward(void *memory)
{
	cudaMemset(memory, 0, 16); // expect: cudaMemset (memsets=7)
	cudaDeviceSynchronize();
}

static void folded()
{
	void *memory;
	check(cudaMalloc(&memory, 16));
	for (int i = 0; i < 3; i++)
		forward(memory); // three times
	for (int i = 0; i < 7; i++)
		backward(memory); // seven times
	check(cudaFree(memory));
}

// case: deep very_deep

static OUTLINE void descend(int levels)
{
	if (levels > 0)
		descend(levels - 1);
	else
		touch<<<1, 1>>>(0); // expect: touch (kernels=1)
	NO_TAIL_CALL;
}

static void deep()
{
	descend(1000);
}

static void very_deep()
{
	descend(20000);
}

// case: no_unwind_table

// Calls its argument from a frame that has neither an unwind table nor a frame pointer.
extern "C" void call_without_table(void (*function)());
asm(".pushsection .text\n"
    ".type call_without_table, %function\n"
    "call_without_table:\n"
#ifdef __aarch64__
    "stp x29, x30, [sp, -16]!; mov x29, 0; blr x0; ldp x29, x30, [sp], 16; ret\n"
#else
    "push %rbp; xor %ebp, %ebp; call *%rdi; pop %rbp; ret\n"
#endif
    ".size call_without_table, . - call_without_table\n"
    ".popsection");

static void launch_above()
{
	touch<<<1, 1>>>(0); // expect: touch (kernels=1)
	NO_TAIL_CALL;
}

static void no_unwind_table()
{
	call_without_table(launch_above);
}

int main(int argc, char **argv)
{
	int status = run_case(argc, argv,
			      {CASE(tail_call), CASE(copied_tail_call), CASE(wrapped_tail_call),
			       CASE(virtual_tail_call), CASE(folded), CASE(deep), CASE(very_deep),
			       CASE(no_unwind_table)});
	check(cudaDeviceSynchronize());
	return status;
}
