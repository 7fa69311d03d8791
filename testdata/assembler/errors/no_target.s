; flags:
s_endpgm
s_endpgm
