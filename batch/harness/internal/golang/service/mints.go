package service

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A mint is a function of the repository that makes a token for a user.
type mint struct {
	importPath string
	calls      [2]string // for each of two users
	mayFail    bool
}

var mintName = regexp.MustCompile(`^(Gen|Generate|New|Create|Make|Issue|Sign)(Access|Auth|User)?(Token|JWT|Jwt)(Token)?$`)

func (p *Program) mints() (mints []mint) {
	for _, pkg := range p.Linked {
		for _, name := range pkg.Types.Scope().Names() {
			f, _ := pkg.Types.Scope().Lookup(name).(*types.Func)
			if f == nil || pkg == p.Main || !mintName.MatchString(name) || f.Signature().Params().Len() == 0 {
				continue
			}
			results := types.TypeString(unnamed(f.Signature().Results()), nil)
			m := mint{importPath: pkg.ImportPath, mayFail: results == "(string, error)"}
			for i, user := range []string{"alice", "bob"} {
				if args, all := mintArguments(f.Signature(), user, scenario.FirstRow+i); all {
					m.calls[i] = fmt.Sprintf("%s.%s(%s)", pkg.Types.Name(), name, args)
				}
			}
			if m.calls[0] != "" && (m.mayFail || results == "(string)") {
				mints = append(mints, m)
			}
		}
	}
	return mints
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(0, nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}

// mintArguments are those of a user that has a made-up row.
func mintArguments(signature *types.Signature, user string, id int) (_ string, all bool) {
	var args []string
	for param := range signature.Params().Variables() {
		basic, _ := param.Type().Underlying().(*types.Basic)
		switch name := strings.ToLower(param.Name()); {
		case basic == nil || basic.Info()&(types.IsInteger|types.IsString) == 0 || param.Type().String() == "time.Duration":
			return "", false
		case basic.Info()&types.IsInteger != 0:
			args = append(args, fmt.Sprint(id))
		case strings.HasSuffix(name, "id"):
			args = append(args, fmt.Sprintf(`"%d"`, id))
		case strings.Contains(name, "mail"):
			args = append(args, fmt.Sprintf("%q", user+"@example.com"))
		default:
			args = append(args, fmt.Sprintf("%q", user))
		}
	}
	return strings.Join(args, ", "), true
}

// minting returns statements that leave the token of one of the mints' calls in a variable, and the import that they need.
func (p *Program) minting(call string) (statements, importPath string) {
	for _, m := range p.mints() {
		if call != m.calls[0] && call != m.calls[1] {
			continue
		} else if m.mayFail {
			return "token, err := " + call + "\ns.must(err)\n", m.importPath
		}
		return "token := " + call + "\n", m.importPath
	}
	return "token := \"\"\n", "" // it is another commit's
}
