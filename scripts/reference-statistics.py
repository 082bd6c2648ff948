"""Prints the values that reports/stats is tested against. Needs scipy and statsmodels."""
from itertools import combinations, product

import numpy as np
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

for passes, n in [(465, 500), (10, 10), (0, 7), (3, 4)]:
    print("wilson", passes, n, proportion_confint(passes, n, method="wilson"))
values = [1840, 1712, 1990, 1853, 1777, 2105]
print("student", stats.t.interval(0.95, 5, np.mean(values), stats.sem(values)))
print("student p", stats.ttest_1samp([3, -1, 4, 1, 5, -2, 6], 0, alternative="greater").pvalue)
for broke, fixed in [(37, 30), (66, 35), (26, 183)]:
    print("mcnemar", broke, fixed, mcnemar([[0, broke], [fixed, 0]]).pvalue)
for table in [[[6, 0], [0, 6]], [[11, 1], [3, 9]], [[3, 0], [0, 5]]]:
    print("fisher", table, stats.fisher_exact(table, alternative="greater").pvalue)

# Both permutation tests by brute force: three baseline trials and then one candidate trial a case.
cases = [[1, 1, 1, 0]] * 5 + [[1, 1, 0, 0], [1, 0, 1, 1], [1, 0, 0, 0], [0, 0, 0, 1]]
losses = [np.mean(c[:3]) - c[3] for c in cases]
total = sum(losses) - 1e-9
flips = np.mean([np.dot(s, losses) >= total for s in product([1, -1], repeat=len(cases))])
options = [[np.mean([c[i] for i in base]) - (sum(c) - sum(c[i] for i in base)) for base in combinations(range(4), 3)] for c in cases]
print("flips", flips, "shuffles", np.mean([sum(pick) >= total for pick in product(*options)]))
print("binomial", stats.binom.sf(2, 10, 0.01), stats.binom.sf(1, 10, 0.01))
