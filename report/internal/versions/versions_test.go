package versions

import "testing"

func TestRangesFollowEachEcosystemsOrder(t *testing.T) {
	for _, c := range []struct {
		ecosystem, version, within string
		has, certain               bool
	}{
		{"npm", "4.17.9", "<4.17.21", true, true}, {"npm", "4.17.21", "<4.17.21", false, true}, {"npm", "2.0.0-rc.1", "< 2.0.0", true, true},
		{"Go", "v0.0.0-20200622213623-75b288015ac9", "<0.31.0", true, true}, {"Go", "1.26.2", ">=v1.26, <1.26.3", true, true},
		{"PyPI", "2.0rc1", "<2.0", true, true}, {"PyPI", "2.0", "==2.0.0", true, true}, {"PyPI", "1.10", "<1.9", false, true},
		{"Maven", "2.14.1", ">=2.0 <2.17.1", true, true}, {"npm", "1.20.0", "1.2.x", false, true}, {"npm", "1.2.7", "1.2.*", true, true},
		{"npm", "github:a/b", "<2.0.0", true, false}, {"Pub", "1.2.3", "1.2.3", true, true}, {"npm", "1.0.0", "", true, true},
	} {
		r, err := ParseRange(c.within)
		if has, certain := r.Has(c.ecosystem, c.version); err != nil || has != c.has || certain != c.certain {
			t.Errorf("%+v gives %t, %t, %v", c, has, certain, err)
		}
	}
	for _, text := range []string{"^1.2", "latest", "<", "<1.x", "1 || 2"} {
		if _, err := ParseRange(text); err == nil {
			t.Errorf("%q passes for a range", text)
		}
	}
}
