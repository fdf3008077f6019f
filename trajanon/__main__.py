from trajanon.cli import main

main(prog_name="trajanon")
