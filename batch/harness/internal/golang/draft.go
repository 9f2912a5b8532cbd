package golang

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/screen"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

const draftHeader = "// These tests were written by a language model, and checked by fleetproof. They\n// describe " +
	"what the code does today, and are yours to edit.\n\n"

func (u *unit) sourceFile(file string) *source.File {
	if i := slices.IndexFunc(u.pkg.Files, func(f *source.File) bool { return f.Path == file }); i >= 0 {
		return u.pkg.Files[i]
	}
	return nil
}

func (u *unit) Brief(file string) (adapter.Brief, bool) {
	start := fmt.Sprintf("package %s_test\n\nimport (\n\t\"testing\"\n\n\t%[1]s %q\n)", u.pkg.Types.Name(),
		u.pkg.ImportPath)
	return adapter.Brief{Language: "go", Start: start, Imports: screen.Imports()}, u.sourceFile(file) != nil
}

func (u *unit) Screen(_ context.Context, draft runs.Draft, keep []string) (adapter.Screened, error) {
	number := adapter.LastModelNumber(u.pkg.Entries) + draft.Number
	rules := screen.Rules{Package: u.pkg.Types.Name(), Own: map[string]string{}, Barred: u.barred(),
		Suffix: fmt.Sprint("_model", number)}
	for _, p := range u.pkg.Module.Packages {
		rules.Own[p.ImportPath] = p.Types.Name()
	}
	if keep != nil {
		rules.Keep = func(test string) bool { return slices.Contains(keep, u.pkg.Qualify(test)) }
	}
	screened := rules.Screen(draft.Text)
	if screened.Refusal != "" {
		return screened, nil
	}
	file := &screened.File
	file.Path = fmt.Sprintf("%s%s_fleetproof_test.go", strings.TrimSuffix(draft.Beside, ".go"), rules.Suffix)
	file.Content = append([]byte(printer.BuildLine(u.sourceFile(draft.Beside), u.workshop.Toolchain.Arch)+draftHeader),
		file.Content...)
	for i, test := range file.Tests {
		file.Tests[i] = u.pkg.Qualify(test)
	}
	return screened, nil
}

// refuses reports whether the screen takes a sound test, and turns it down once it has imports or code added.
func refuses(imports, code string) func() bool {
	const sound = `package p; import ("testing"; %s); func TestF(t *testing.T) { if 1 > 2 { t.Fail() } }; %s`
	return func() bool {
		return screen.Rules{}.Screen(fmt.Sprintf(sound, "", "")).Refusal == "" &&
			screen.Rules{}.Screen(fmt.Sprintf(sound, imports, code)).Refusal != ""
	}
}
