from agsa.cli import main

main()
