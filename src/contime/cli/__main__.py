from contime.cli import main

main()
