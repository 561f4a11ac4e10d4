# Run these in the environment where claimbook is installed.
.PHONY: site experiments serve check verify

site: experiments
	mkdocs build --strict

experiments:
	claimbook run

serve:
	mkdocs serve

check:
	claimbook check

verify:
	claimbook verify
