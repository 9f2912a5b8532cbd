// Package service has the code that starts a repository's program and sends it requests.
//
// start.go, send.go, database.go and grpc.go are the helper of generated tests. A patch has as much of them as its
// tests use, so they keep to the language of Go 1.13. The files named play*.go add the program that plays the search's
// scripts, through that same helper. All become external tests of the repository's main package.
package service

// This file is not embedded. Each build declares these for itself.
var (
	serviceMain func()
	// playDrivers names the drivers of package sql that the program has: "postgres" or "sqlite" to the driver's name.
	playDrivers map[string]string
	playMints   map[string]func(*testService) string
	playCall    = (*testService).call
	// playTop and playRepository lead from the package's folder to the top of its module and of the repository.
	playTop, playRepository string
)

// These are used only by what a build or a patch adds.
var _ = []any{playAll, (*testService).waitFor}
