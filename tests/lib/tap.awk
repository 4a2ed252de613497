# Reports the TAP output of one job of tests/run, and appends "PASSED FAILED" to the file `counts`.

/^1\.\.[0-9]+/ { planned += substr($1, 4); has_plan = 1; next }
/^# (not )?ok - / { next }
/^ok .*# (skip|SKIP)/ { failed++; print name ": skipped, which counts as failed: " $0; next }
/^ok / { passed++; if (verbose) print name ": " $0; next }
/^not ok / { failed++; print name ": " $0; next }
{ print }

END {
	missing = planned - passed - failed
	if (missing > 0) {
		print name ": " missing " of " planned " tests did not finish (status " status ")"
		failed += missing
	} else if (!has_plan || (status && !failed)) {
		print name ": ended with status " status
		failed++
	}
	printf "%-6s %s (%d of %d, %s)\n", failed ? "FAILED" : "ok", name, passed, passed + failed, time
	print passed + 0, failed + 0 >>counts
}
