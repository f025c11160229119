"""Quinlan's C4.5, release 8, with the choices and options that give the trees of Weka's J48."""
