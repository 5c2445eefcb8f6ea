"""`python -m rationale_hf`, which is also what `accelerate launch -m` takes."""

from rationale_hf_cli import main

raise SystemExit(main())
