package match

// Pair gives as many as it can of n things on the left one of m on the right that fits it. It
// returns each left's partner, or -1. Earlier lefts are never unpaired for the sake of later ones.
// Taking the first fit would wrongly fail when a loose expectation grabs a strict one's only match.
func Pair(n, m int, fits func(left, right int) bool) []int {
	const unknown, yes, no = 0, 1, 2
	known := make([]uint8, n*m) // fits can be costly, even a call to the judge
	partner, owner := make([]int, n), make([]int, m)
	for r := range owner {
		owner[r] = -1
	}
	var place func(l int, tried []bool) bool
	place = func(l int, tried []bool) bool {
		for _, displacing := range [...]bool{false, true} {
			for r := range m {
				if tried[r] || (owner[r] >= 0) != displacing {
					continue
				}
				if known[l*m+r] == unknown {
					if known[l*m+r] = no; fits(l, r) {
						known[l*m+r] = yes
					}
				}
				if known[l*m+r] == no {
					continue
				}
				if tried[r] = true; !displacing || place(owner[r], tried) {
					partner[l], owner[r] = r, l
					return true
				}
			}
		}
		return false
	}
	for l := range n {
		if !place(l, make([]bool, m)) {
			partner[l] = -1
		}
	}
	return partner
}
