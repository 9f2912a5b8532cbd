package batch

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/internal/forge"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func (f *Fleet) settleSigners(document *yaml.Node) error {
	for i := range f.Signers {
		s := &f.Signers[i]
		if err := atLine(item(child(document, "signers"), i), s.Check()); err != nil {
			return err
		}
		s.Key, s.TrustedRoot = resolve(f.dir, s.Key), resolve(f.dir, s.TrustedRoot)
	}
	if f.Keyless == (evidence.Keyless{}) {
		return nil
	}
	node := child(document, "keyless")
	return cmp.Or(
		atLine(node, f.Keyless.Check()),
		failIf(f.SigningKey != "", node, "choose one of keyless and signing_key"),
		failIf(!slices.ContainsFunc(f.Signers, func(s evidence.TrustedSigner) bool { return s.Identity != "" }), node,
			"list this identity under signers, or no night could rely on the one before"),
	)
}

func (f *Fleet) checkForges(list *yaml.Node) error {
	for i, entry := range f.Forges {
		node := item(list, i)
		err := cmp.Or(
			failIf(entry.Host == "" || entry.Kind == "" || strings.Contains(entry.Host, "/"), node, "a forge needs a kind, and a host such as git.example.com"),
			checkChoice(node, "kind", entry.Kind, forge.KindGitHub, forge.KindGitLab),
			atLine(node, CheckAPI(entry.API)),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckAPI says what is wrong with the address of a forge's API, if one is given.
func CheckAPI(address string) error {
	if api, err := url.Parse(address); address != "" && (err != nil || api.Host == "" || api.User != nil) {
		return errors.New("api must be a URL with no credentials, such as https://git.example.com/api/v4")
	}
	return nil
}
