from evallearn.cli import main

main()
