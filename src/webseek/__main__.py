from webseek.cli import main

main()
