from tfacts.cli import main

main()
