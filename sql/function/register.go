package function

import "github.com/cistern-db/cistern/sql/types"

// Register adds a function from another package, during its initialisation. Each
// argument is cast to its parameter.
func Register(name string, result types.Type, kernel Kernel, optional int, params ...types.Type) {
	f := fixed(result, kernel).withOptional(optional)
	for _, t := range params {
		f.params = append(f.params, func(types.Type) types.Type { return t })
	}
	functions[name] = f
}
