package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/openvex/go-vex/pkg/vex"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

const mostClaimBytes = 1 << 20

var vexName = regexp.MustCompile(`(^|[./])(open)?vex\.json$|(^|/)\.(open)?vex/[^/]+\.json$`)

// claimsOf reads what a repository's own files say of advisories: those at the top of its folder, and in .vex or .openvex there.
// A file that cannot be read claims nothing, and is among the omitted.
func claimsOf(env *stage.Env) (claims []runs.Claim, omitted []runs.Exclusion) {
	dir := cmp.Or(env.Run.Record.Args.Dir, ".")
	for _, folder := range []string{dir, path.Join(dir, ".vex"), path.Join(dir, ".openvex")} {
		entries, _ := fs.ReadDir(env.Source, folder) // most repositories have no such folder
		for _, entry := range entries {
			file, read := path.Join(folder, entry.Name()), claimsInVEX
			if entry.Name() == "osv-scanner.toml" {
				read = claimsInScannerSettings
			} else if !vexName.MatchString(file) {
				continue
			}
			found, err := readClaims(env.Source, file, entry, read)
			if err != nil {
				omitted = append(omitted, runs.Exclusion{Symbol: file, Reason: "Its decisions do not count, since it cannot be read: " + env.Redact(err.Error())})
			}
			for _, claim := range found {
				claim.File, claim.Reason = file, cmp.Or(claim.Reason, "It gives no reason.")
				claims = append(claims, claim)
			}
		}
	}
	return claims, omitted
}

func readClaims(source fs.FS, file string, entry fs.DirEntry, read func([]byte) ([]runs.Claim, error)) ([]runs.Claim, error) {
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > mostClaimBytes {
		return nil, errors.New("it is no plain file of up to 1 MiB")
	}
	content, err := fs.ReadFile(source, file)
	if err != nil {
		return nil, err
	}
	return read(content)
}

// claimsInScannerSettings takes an ignored advisory for an accepted one, since the file does not say that it is harmless.
func claimsInScannerSettings(content []byte) (claims []runs.Claim, _ error) {
	var settings struct {
		IgnoredVulns []struct {
			ID, Reason  string
			IgnoreUntil time.Time
		}
	}
	if err := toml.Unmarshal(content, &settings); err != nil {
		return nil, err
	}
	for _, ignored := range settings.IgnoredVulns {
		claim := runs.Claim{Advisory: ignored.ID, Status: runs.RiskAccepted, Reason: ignored.Reason}
		if !ignored.IgnoreUntil.IsZero() {
			claim.Until = ignored.IgnoreUntil.Format(time.DateOnly)
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

// claimsInVEX goes by the latest statement on each advisory.
func claimsInVEX(content []byte) (claims []runs.Claim, _ error) {
	var document vex.VEX
	if err := json.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	timeOf := func(s vex.Statement) time.Time { return *cmp.Or(s.Timestamp, document.Timestamp, &time.Time{}) }
	slices.SortStableFunc(document.Statements, func(a, b vex.Statement) int { return timeOf(a).Compare(timeOf(b)) })
	for _, s := range document.Statements {
		name := string(s.Vulnerability.Name)
		claims = slices.DeleteFunc(claims, func(earlier runs.Claim) bool { return earlier.Advisory == name })
		if s.Status == vex.StatusNotAffected {
			reason := cmp.Or(s.ImpactStatement, strings.ReplaceAll(string(s.Justification), "_", " "))
			claims = append(claims, runs.Claim{Advisory: name, Status: runs.NotAffected, Reason: reason})
		}
	}
	return claims, nil
}
