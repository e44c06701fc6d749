"""Usage: make_registry.py vk.xml vulkan_core.h FOLDER

Writes registry_tables.h and registry_tables.c, which describe Vulkan's commands, structs, constants and formats as
state/registry.h declares. Only what the header also has is described, so extensions for other platforms are left out.
"""
import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# The layer copies these, besides the arguments of commands.
COPIED = ["VkGraphicsPipelineCreateInfo", "VkComputePipelineCreateInfo", "VkRenderPassCreateInfo", "VkRenderPassCreateInfo2",
          "VkSamplerCreateInfo"]
KINDS = {"float": "FLOAT", "int32_t": "SIGNED", "VkBool32": "BOOLEAN", "char": "TEXT", "uint8_t": "UNSIGNED",
         "uint16_t": "UNSIGNED", "uint32_t": "UNSIGNED", "uint64_t": "UNSIGNED", "size_t": "UNSIGNED", "VkDeviceSize": "UNSIGNED"}
NUMBER_LETTERS = {"UNORM": "n", "SRGB": "n", "SNORM": "s", "UINT": "u", "USCALED": "u", "SINT": "i", "SSCALED": "i",
                  "SFLOAT": "f", "UFLOAT": "f"}

registry = ElementTree.parse(sys.argv[1]).getroot()
header = re.sub(r"#ifdef VK_ENABLE_BETA_EXTENSIONS.*?#endif", "", Path(sys.argv[2]).read_text(), flags=re.DOTALL)
declared = set(re.findall(r"\w+", header))


def children(parent: Element, path: str) -> list[Element]:
    """Newer registries also describe Vulkan SC, with the same names."""
    return [each for each in parent.findall(path) if "vulkan" in each.get("api", "vulkan").split(",")]


def name_of(element: Element) -> str:
    return element.get("name") or element.findtext("name") or element.findtext("proto/name") or ""


def declaration(member: Element) -> str:
    pieces = [member.text or "", *(("" if each.tag == "comment" else each.text or "") + (each.tail or "") for each in member)]
    return " ".join("".join(pieces).split())


types = {name_of(each): each for each in children(registry, "types/type") if name_of(each) in declared}
structs = {name: each for name, each in types.items() if each.get("category") == "struct" and not each.get("alias")}
enums = {name: re.findall(r"(\w+) = (?:\d|-)", body)[:-1]
         for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", header, re.DOTALL) if name != "VkStructureType"}
commands = {name_of(each): each for each in children(registry, "commands/command")
            if name_of(each).startswith("vkCmd") and "PFN_" + name_of(each) in declared}
header_lines = ["#pragma once", "#include <vulkan/vulkan_core.h>", "struct type;", "struct constant;"]
lines = ['#include "vulkan/state/commands.h"']
described: set[str] = set()


def resolve(type_name: str) -> str:
    return types[type_name].get("alias", type_name) if type_name in types else type_name


def structure_type(name: str) -> str:
    return children(structs[name], "member")[0].get("values", "")


def describe_enum(name: str) -> str:
    if name not in described:
        described.add(name)
        prefix = "VK" + re.sub(r"(?<=[a-z])(?=[A-Z])|^", "_", re.sub(r"^Vk|FlagBits.*|[A-Z]{2,}$", "", name)).upper() + "_"
        entries = ", ".join(f'{{ {each}, "{re.sub("_BIT", "", each.removeprefix(prefix).removeprefix("VK_"))}" }}'
                            for each in enums[name])
        header_lines.append(f"extern const struct constant constants_of_{name}[];")
        lines.append(f"const struct constant constants_of_{name}[] = {{ {entries + ', ' if entries else ''}{{ 0 }} }};")
    return f"constants_of_{name}"


def describe_value(type_name: str) -> list[str]:
    bits = types[type_name].get("requires", "") if type_name in types else ""
    size = f".item_bytes = {1 if type_name == 'void' else f'sizeof({type_name})'}"
    if type_name in structs:
        return [size, ".kind = MEMBER_STRUCT", f".type = &{describe_struct(type_name)}"]
    if type_name in enums:
        return [size, ".kind = MEMBER_CONSTANT", f".constants = {describe_enum(type_name)}"]
    if bits in enums:
        return [size, ".kind = MEMBER_FLAGS", f".constants = {describe_enum(bits)}"]
    return [size, f".kind = MEMBER_{KINDS.get(type_name, 'BYTES')}"]


def describe_member(owner: str, member: Element, names: list[str]) -> str:
    name, text, type_name = name_of(member), declaration(member), resolve(member.findtext("type", ""))
    fields = [f'"{name}"', f"offsetof({owner}, {name})"]
    array = re.search(r"\[(\w+)\]", text)
    length = re.fullmatch(r"\(?(\w+)(?: \+ \d+\))?(?: / (\d+))?", member.get("altlen") or member.get("len") or "")
    has_length = length is not None and length[1] in names
    is_known = type_name in types and type_name.startswith("Vk") or type_name in KINDS or type_name == "void" and has_length
    is_counted = has_length or member.get("len") in (None, "1", "null-terminated")
    if name == "pNext":
        fields += [".kind = MEMBER_CHAIN", ".is_pointer = true"]
    elif "*" in text and (text.count("*") > 1 or not is_known or not is_counted):
        fields += [".kind = MEMBER_OPAQUE", ".is_pointer = true"]
    else:
        fields += describe_value(type_name)
        if "*" in text or (array and member.tag == "param"):
            fields.append(".is_pointer = true")
        if length and has_length and "*" in text:
            fields += [f".count_offset = offsetof({owner}, {length[1]})", f".count_bytes = sizeof((({owner} *)0)->{length[1]})",
                       f".divisor = {length[2] or 1}"]
        else:
            fields.append(f".count = {array[1] if array else 1}")
        if member.get("stride"):
            fields.append(f".stride_offset = offsetof({owner}, {member.get('stride')})")
    return "{ " + ", ".join(fields) + " }"


def describe_members(name: str, owner: str, members: list[Element]) -> None:
    names = [name_of(each) for each in members]
    entries = [describe_member(owner, each, names) for each in members if ":" not in declaration(each)]
    lines.append(f"static const struct member members_of_{name}[] = {{ {', '.join([*entries, '{ 0 }'])} }};")
    lines.append(f"const struct type type_{name} = {{ sizeof({owner}), members_of_{name} }};")


def extensions_of(name: str) -> list[str]:
    return [other for other, each in structs.items() if name in each.get("structextends", "").split(",")]


def describe_struct(name: str) -> str:
    if name not in described:
        described.add(name)
        header_lines.append(f"extern const struct type type_{name};")
        describe_members(name, name, children(structs[name], "member"))
        for extension in extensions_of(name):
            describe_struct(extension)
    return f"type_{name}"


def describe_command(name: str, command: Element) -> None:
    parameters = children(command, "param")
    names = [name_of(each) for each in parameters]
    members = [re.sub(r"(\w+)\[\w+\]", r"*\1", declaration(each)) for each in parameters]
    header_lines.append(f"struct {name} {{ {'; '.join(members)}; }};")
    describe_members(name, f"struct {name}", parameters)
    arguments = ", ".join(["buffer", *(f"arguments->{each}" for each in names[1:])])
    keeps_result = "" if command.findtext("proto/type") == "void" else "return "
    lines.append(f"static VkResult call_{name}(PFN_vkVoidFunction next, VkCommandBuffer buffer, const void *given) {{ "
                 f"const struct {name} *arguments = given; (void)arguments; "
                 f"{keeps_result}((PFN_{name})next)({arguments}); return VK_SUCCESS; }}")


def hook_command(name: str) -> str:
    """An alias has a hook of its own, because a driver may offer a command under only one of its names."""
    original = commands[name].get("alias", name)
    command = commands[original]
    parameters = children(command, "param")
    result = command.findtext("proto/type")
    lines.append(f"static {result} hook_{name}({', '.join(map(declaration, parameters))}) {{ "
                 f"{'' if result == 'void' else 'return '}commands_take(commandBuffer, COMMAND_{name}, "
                 f"&(struct {original}){{ {', '.join(map(name_of, parameters))} }}); }}")
    return f'{{ "{name}", COMMAND_{original}, &type_{original}, (PFN_vkVoidFunction)hook_{name}, call_{original} }}'


def describe_format(element: Element) -> str:
    """The channels are listed from the lowest bit. A copy of a depth format has only the depth, in 2 or 4 bytes."""
    channels = [(each.get("name", "").lower(), each.get("bits", ""), NUMBER_LETTERS.get(each.get("numericFormat", "")))
                for each in element.findall("component")]
    if element.get("packed"):
        channels.reverse()
    size_bits = 8 * int(element.get("blockSize", "0"))
    has_stencil = any(name == "s" for name, _, _ in channels)
    if any(name == "d" for name, _, _ in channels):
        channels = [each for each in channels if each[0] == "d"]
        size_bits = 16 if channels[0][1] == "16" else 32
    if "B10G11R11" in name_of(element):  # Some registries have these widths in the wrong order.
        channels = [("r", "11", "f"), ("g", "11", "f"), ("b", "10", "f")]
    is_plain = not (element.get("compressed") or element.get("chroma") or re.search(r"\dX\d|E5", name_of(element))) and \
        all(letter for _, _, letter in channels)
    layout = [f"{name}{bits}{letter}" for name, bits, letter in channels] if is_plain else []
    spare = size_bits - sum(int(bits) for _, bits, _ in channels) if is_plain else 0
    return (f'{{ {name_of(element)}, "{",".join(layout + [f"x{spare}u"] * (spare > 0))}", {size_bits // 8}, {len(channels)}, '
            f'{int(bool(element.get("compressed")))}, {int("SRGB" in name_of(element))}, {int(has_stencil)} }}')


def add_table(declaration_text: str, entries: list[str]) -> None:
    lines.append(f"const {declaration_text}[{len(entries) + 1}] = {{ {', '.join(entries)} }};")


def main() -> None:
    header_lines.append(f"enum command_id {{ {', '.join('COMMAND_' + name for name in commands)}, COMMAND_COUNT }};")
    for name in COPIED:
        describe_struct(name)
    for name in ("VkImageViewType", "VkFormat"):
        describe_enum(name)
    for name, command in commands.items():
        if not command.get("alias"):
            describe_command(name, command)
    add_table("struct command_type command_types", [hook_command(name) for name in commands])
    add_table("struct chained_type chained_types",
              [f"{{ {structure_type(name)}, sizeof({name}), {'&type_' + name if name in described else 'NULL'} }}"
               for name in structs
               if structure_type(name) in declared and (name in described or structs[name].get("structextends"))])
    add_table("struct format formats",
              [describe_format(each) for each in children(registry, "formats/format") if name_of(each) in declared])
    add_table("char *const extensions", re.findall(r'_EXTENSION_NAME +("\w+")', header))
    Path(sys.argv[3], "registry_tables.h").write_text("\n".join(header_lines) + "\n")
    Path(sys.argv[3], "registry_tables.c").write_text("\n".join(lines) + "\n")


main()
