package main

import (
	"os"
	"testing"
)

func TestAConfiguredKeyIsNeverMadeAgain(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addNPM("web")
	e.exits(0, "batch")
	public := e.read("signing.pub")
	must(t, os.Remove(e.path("signing.key")))
	e.says(2, `signing.key is missing, and .*signing.pub`, "batch")
	if e.read("signing.pub") != public {
		t.Error("the public key was replaced")
	}
	must(t, os.Remove(e.path("signing.pub")))
	e.says(2, "signing.key is missing", "batch", "--cache", t.TempDir())
	e.says(2, "signing.key is missing", "batch", "--runs", t.TempDir())
	e.exits(0, "batch", "--signing-key", "next.key")
}
