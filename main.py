"""Run Bagwise from a checkout; the same as the installed `bagwise` command."""

from reviewer_app.launch import main

if __name__ == "__main__":
    raise SystemExit(main())
