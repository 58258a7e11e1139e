package syntax

/*
#include <stddef.h>

// From tree-sitter's api.h, which the binding compiles.
void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
*/
import "C"

// The binding sends each of tree-sitter's allocations through Go and back to malloc, which costs more than the parsing.
// Null pointers restore the direct calls.
func init() { C.ts_set_allocator(nil, nil, nil, nil) }
