from gestured.cli import main

main()
