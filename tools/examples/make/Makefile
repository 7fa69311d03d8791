GCN_AS ?= gcn-as
GCN_LD ?= gcn-ld
GPU ?= gfx900

KERNELS := ../kernels
OBJECTS := fill.o

fill.co: $(OBJECTS)
	$(GCN_LD) --no-undefined $^ -o $@

%.o: $(KERNELS)/%.s
	$(GCN_AS) --mcpu=$(GPU) -I $(KERNELS) -MD -MP -MF $*.d $< -o $@

.PHONY: clean
clean:
	$(RM) fill.co $(OBJECTS) $(OBJECTS:.o=.d)

-include $(OBJECTS:.o=.d)
