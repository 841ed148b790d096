from opsheet.cli import main

raise SystemExit(main())
