from bplib.cli import main

main()
