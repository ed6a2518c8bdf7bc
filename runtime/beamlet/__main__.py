from beamlet.cli import main

main(prog_name="beamlet")
