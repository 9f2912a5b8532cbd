//go:build go1.21

package hooks

import "sync"

// variables are those of the environment that a row has set. The printed test sets the real ones.
var variables sync.Map

// Setenv holds until the call ends.
func Setenv(name, value string) { variables.Store(name, value) }

func forgetVariables() {
	variables.Range(func(name, _ any) bool {
		variables.Delete(name)
		return true
	})
}

// LookupEnv stands in for os.LookupEnv.
func LookupEnv(lookUp func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		if value, set := variables.Load(name); set {
			return value.(string), true
		}
		Taint("It depends on the machine, through a variable that is not known by name.")
		return lookUp(name)
	}
}

// Getenv stands in for os.Getenv.
func Getenv(get func(string) string) func(string) string {
	return func(name string) string {
		value, _ := LookupEnv(func(name string) (string, bool) { return get(name), true })(name)
		return value
	}
}
