# Installed as source, because a compiled module suits only the compiler that made it.
install_headers('dgemmclient.f90')
