//go:build go1.21 && !linux

package driver

import "errors"

func forbidEffects() error { return errors.New("the driver runs only on Linux") }
