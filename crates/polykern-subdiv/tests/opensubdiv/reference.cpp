// OpenSubdiv's results, for the tests and the benchmark. `mod.rs` builds it and reads its output.
//
//   reference COMMAND SCHEME LEVEL MESH.obj [POINTS]
//
// Each command prints a series of arrays: a 64-bit count, and then that many 32-bit numbers.

#include <opensubdiv/far/patchMap.h>
#include <opensubdiv/far/patchTableFactory.h>
#include <opensubdiv/far/primvarRefiner.h>
#include <opensubdiv/far/stencilTableFactory.h>
#include <opensubdiv/far/topologyDescriptor.h>
#include <opensubdiv/osd/cpuEvaluator.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

using namespace OpenSubdiv;
using Far::TopologyRefiner;
using std::string;
using std::vector;

struct Point {
    std::array<double, 3> x{};
    void Clear() { x = {}; }
    void AddWithWeight(const Point& other, double weight) {
        for (int i = 0; i < 3; i++) x[i] += weight * other.x[i];
    }
};

template <class T>
static void print(const T* array, size_t size) {
    static_assert(sizeof(T) % 4 == 0, "arrays hold 32-bit numbers");
    uint64_t count = size * (sizeof(T) / 4);
    fwrite(&count, sizeof count, 1, stdout);
    fwrite(array, sizeof(T), size, stdout);
}

template <class T>
static void print(const vector<T>& array) {
    print(array.data(), array.size());
}

static void print(const vector<Point>& points) {
    vector<float> floats;
    for (const Point& point : points) floats.insert(floats.end(), point.x.begin(), point.x.end());
    print(floats);
}

// ---- The control mesh ----

struct Edit {
    vector<int> path;  // a face, its children, and a corner
    string operation;
    Point amount;
};

struct Mesh {
    vector<Point> positions, uvs;
    vector<int> sides, corners, uv_corners, creases, sharp_vertices, holes;
    vector<float> crease_sharpness, vertex_sharpness;
    vector<Edit> edits;
    Sdc::Options options;
    Sdc::SchemeType scheme;
};

template <class T>
static vector<T> take(std::istream& words, int count) {
    vector<T> values(count);
    for (T& value : values) words >> value;
    return values;
}

static void read_tag(std::istream& line, Mesh& mesh) {
    using Options = Sdc::Options;
    string name;
    char slash;
    int counts[3];
    line >> name >> counts[0] >> slash >> counts[1] >> slash >> counts[2];
    auto integers = take<int>(line, counts[0]);
    auto floats = take<double>(line, counts[1]);
    auto words = take<string>(line, counts[2]);
    auto sharpen = [&](vector<int>& items, vector<float>& sharpness, size_t count) {
        items.insert(items.end(), integers.begin(), integers.end());
        for (size_t i = 0; i < count; i++) sharpness.push_back(floats[i % floats.size()]);
    };

    if (name == "crease") {
        sharpen(mesh.creases, mesh.crease_sharpness, integers.size() / 2);
    } else if (name == "corner") {
        sharpen(mesh.sharp_vertices, mesh.vertex_sharpness, integers.size());
    } else if (name == "hole") {
        mesh.holes.insert(mesh.holes.end(), integers.begin(), integers.end());
    } else if (name == "interpolateboundary") {
        std::array modes{Options::VTX_BOUNDARY_NONE, Options::VTX_BOUNDARY_EDGE_AND_CORNER, Options::VTX_BOUNDARY_EDGE_ONLY};
        mesh.options.SetVtxBoundaryInterpolation(modes.at(integers.at(0)));
    } else if (name == "facevaryinginterpolateboundary") {
        mesh.options.SetFVarLinearInterpolation(Options::FVarLinearInterpolation(integers.at(0)));
    } else if (name == "creasemethod") {
        mesh.options.SetCreasingMethod(words.at(0) == "chaikin" ? Options::CREASE_CHAIKIN : Options::CREASE_UNIFORM);
    } else if (name == "smoothtriangles") {
        mesh.options.SetTriangleSubdivision(words.at(0) == "smooth" ? Options::TRI_SUB_SMOOTH : Options::TRI_SUB_CATMARK);
    } else if (name == "vertexedit" && words.at(2) == "value") {
        auto amount = floats.begin();
        for (auto path = integers.begin(); path != integers.end(); path += *path + 1, amount += 3) {
            mesh.edits.push_back({{path + 1, path + 1 + *path}, words[0], {{amount[0], amount[1], amount[2]}}});
        }
    } else if (name != "facevaryingpropagatecorners") {
        throw std::runtime_error("OpenSubdiv has no tag like this " + name);
    }
}

static Mesh read_mesh(const string& scheme, const char* path) {
    const std::map<string, Sdc::SchemeType> schemes{
        {"bilinear", Sdc::SCHEME_BILINEAR}, {"catmark", Sdc::SCHEME_CATMARK}, {"loop", Sdc::SCHEME_LOOP}};
    Mesh mesh;
    mesh.scheme = schemes.at(scheme);
    mesh.options.SetVtxBoundaryInterpolation(Sdc::Options::VTX_BOUNDARY_EDGE_ONLY);
    mesh.options.SetFVarLinearInterpolation(Sdc::Options::FVAR_LINEAR_CORNERS_PLUS1);

    std::ifstream file(path);
    for (string text; getline(file, text);) {
        std::istringstream line(text);
        string word;
        line >> word;
        if (word == "v" || word == "vt") {
            // The points are floats to the library under test too.
            auto x = take<float>(line, word == "v" ? 3 : 2);
            (word == "v" ? mesh.positions : mesh.uvs).push_back({{x[0], x[1], word == "v" ? x[2] : 0.0}});
        } else if (word == "f") {
            mesh.sides.push_back(0);
            for (int vertex, uv = 1; line >> word; mesh.sides.back()++) {
                sscanf(word.c_str(), "%d/%d", &vertex, &uv);
                mesh.corners.push_back(vertex - 1);
                mesh.uv_corners.push_back(uv - 1);
            }
        } else if (word == "t") {
            read_tag(line, mesh);
        }
    }
    if (mesh.uvs.empty()) mesh.uvs.emplace_back();
    return mesh;
}

static TopologyRefiner& new_refiner(const Mesh& mesh, bool with_uvs) {
    Far::TopologyDescriptor::FVarChannel channel;
    channel.numValues = mesh.uvs.size();
    channel.valueIndices = mesh.uv_corners.data();

    Far::TopologyDescriptor descriptor;
    descriptor.numVertices = mesh.positions.size();
    descriptor.numFaces = mesh.sides.size();
    descriptor.numVertsPerFace = mesh.sides.data();
    descriptor.vertIndicesPerFace = mesh.corners.data();
    descriptor.numCreases = mesh.crease_sharpness.size();
    descriptor.creaseVertexIndexPairs = mesh.creases.data();
    descriptor.creaseWeights = mesh.crease_sharpness.data();
    descriptor.numCorners = mesh.vertex_sharpness.size();
    descriptor.cornerVertexIndices = mesh.sharp_vertices.data();
    descriptor.cornerWeights = mesh.vertex_sharpness.data();
    descriptor.numHoles = mesh.holes.size();
    descriptor.holeIndices = mesh.holes.data();
    descriptor.numFVarChannels = with_uvs;
    descriptor.fvarChannels = &channel;

    using Factory = Far::TopologyRefinerFactory<Far::TopologyDescriptor>;
    TopologyRefiner* refiner = Factory::Create(descriptor, Factory::Options(mesh.scheme, mesh.options));
    if (!refiner) throw std::runtime_error("OpenSubdiv refuses the mesh");
    return *refiner;
}

// ---- Uniform refinement ----

static TopologyRefiner& refine_uniformly(const Mesh& mesh, int level, bool with_uvs, bool with_last_topology = true) {
    TopologyRefiner& refiner = new_refiner(mesh, with_uvs);
    TopologyRefiner::UniformOptions options(level);
    options.fullTopologyInLastLevel = with_last_topology;
    refiner.RefineUniform(options);
    return refiner;
}

// Prints the corners of the last level's faces, without the holes.
static void print_faces(const TopologyRefiner& refiner, bool of_uvs) {
    const Far::TopologyLevel& last = refiner.GetLevel(refiner.GetMaxLevel());
    vector<int> corners;
    for (int face = 0; face < last.GetNumFaces(); face++) {
        auto own = of_uvs ? last.GetFaceFVarValues(face) : last.GetFaceVertices(face);
        if (!last.IsFaceHole(face)) corners.insert(corners.end(), own.begin(), own.end());
    }
    print(corners);
}

// OpenSubdiv 3 has no edits, so they change its points between levels.
static void apply_edits(const Mesh& mesh, const TopologyRefiner& refiner, int level, vector<Point>& points) {
    for (const Edit& edit : mesh.edits) {
        if (int(edit.path.size()) != level + 2) continue;
        int face = edit.path[0];
        for (int step = 0; step < level; step++) face = refiner.GetLevel(step).GetFaceChildFaces(face)[edit.path[step + 1]];
        Point& point = points[refiner.GetLevel(level).GetFaceVertices(face)[edit.path.back()]];
        if (edit.operation == "set") point.Clear();
        point.AddWithWeight(edit.amount, edit.operation == "subtract" ? -1 : 1);
    }
}

static void refine(const Mesh& mesh, int levels) {
    TopologyRefiner& refiner = refine_uniformly(mesh, levels, true);
    Far::PrimvarRefinerReal<double> primvars(refiner);
    vector<Point> positions = mesh.positions, varying = positions, uvs = mesh.uvs;
    for (int level = 1; level <= levels; level++) {
        const Far::TopologyLevel& next = refiner.GetLevel(level);
        vector<Point> next_positions(next.GetNumVertices()), next_varying = next_positions, next_uvs(next.GetNumFVarValues());
        primvars.Interpolate(level, positions, next_positions);
        primvars.InterpolateVarying(level, varying, next_varying);
        primvars.InterpolateFaceVarying(level, uvs, next_uvs);
        apply_edits(mesh, refiner, level, next_positions);
        positions = next_positions, varying = next_varying, uvs = next_uvs;
    }
    vector<Point> limits = positions, tangents = positions, bitangents = positions, limit_uvs = uvs;
    primvars.Limit(positions, limits, tangents, bitangents);
    // Bilinear UVs are their own limit, but OpenSubdiv would round their seams.
    if (mesh.scheme != Sdc::SCHEME_BILINEAR) primvars.LimitFaceVarying(uvs, limit_uvs);

    const Far::TopologyLevel& last = refiner.GetLevel(levels);
    vector<int> parents, is_manifold;
    for (int face = 0; face < last.GetNumFaces(); face++) {
        int parent = face;
        for (int level = levels; level > 0; level--) parent = refiner.GetLevel(level).GetFaceParentFace(parent);
        if (!last.IsFaceHole(face)) parents.push_back(parent);
    }
    for (int vertex = 0; vertex < last.GetNumVertices(); vertex++) is_manifold.push_back(!last.IsVertexNonManifold(vertex));

    print_faces(refiner, false);
    print_faces(refiner, true);
    print(parents);
    print(is_manifold);
    for (const auto* points : {&positions, &varying, &limits, &tangents, &bitangents, &uvs, &limit_uvs}) print(*points);
}

// ---- Evaluation at (face, u, v) ----

struct Location {
    int face;
    float u, v;
};

static vector<Location> read_locations(const char* path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    vector<Location> locations(size_t(file.tellg()) / sizeof(Location));
    file.seekg(0).read(reinterpret_cast<char*>(locations.data()), locations.size() * sizeof(Location));
    return locations;
}

// Gregory end caps and infinitely sharp patches, with none of the legacy approximations.
static const Far::PatchTable& new_patch_table(TopologyRefiner& refiner, int isolation, bool in_doubles) {
    Far::PatchTableFactory::Options options(isolation);
    options.SetEndCapType(Far::PatchTableFactory::Options::ENDCAP_GREGORY_BASIS);
    options.useInfSharpPatch = true;
    options.generateVaryingTables = false;
    options.generateFVarTables = refiner.GetNumFVarChannels() > 0;
    options.generateFVarLegacyLinearPatches = false;
    options.generateLegacySharpCornerPatches = false;
    options.patchPrecisionDouble = options.fvarPatchPrecisionDouble = in_doubles;
    refiner.RefineAdaptive(options.GetRefineAdaptiveOptions());
    return *Far::PatchTableFactory::Create(refiner, options);
}

// The points of every level, and then the patches' own.
static vector<Point> patch_points(const Mesh& mesh, const TopologyRefiner& refiner, const Far::PatchTable& table, bool of_uvs) {
    vector<Point> points = of_uvs ? mesh.uvs : mesh.positions;
    int refined = of_uvs ? refiner.GetNumFVarValuesTotal() : refiner.GetNumVerticesTotal();
    auto* local = of_uvs ? table.GetLocalPointFaceVaryingStencilTable<double>() : table.GetLocalPointStencilTable<double>();
    points.resize(refined + (local ? local->GetNumStencils() : 0));

    Far::PrimvarRefinerReal<double> primvars(refiner);
    Point* source = points.data();
    for (int level = 1; level <= refiner.GetMaxLevel(); level++) {
        const Far::TopologyLevel& parent = refiner.GetLevel(level - 1);
        Point* target = source + (of_uvs ? parent.GetNumFVarValues() : parent.GetNumVertices());
        if (of_uvs) primvars.InterpolateFaceVarying(level, source, target);
        else primvars.Interpolate(level, source, target);
        source = target;
    }
    if (local) local->UpdateValues(points.data(), points.data() + refined);
    return points;
}

// Prints, for positions and then for UVs, each location's value and its derivatives u, v, uu, uv and vv.
static void evaluate(const Mesh& mesh, int isolation, const vector<Location>& locations) {
    TopologyRefiner& refiner = new_refiner(mesh, true);
    const Far::PatchTable& table = new_patch_table(refiner, isolation, true);
    Far::PatchMap map(table);
    for (bool of_uvs : {false, true}) {
        vector<Point> points = patch_points(mesh, refiner, table, of_uvs), results;
        for (const Location& at : locations) {
            const auto* handle = map.FindPatch(at.face, at.u, at.v);
            if (!handle) {
                results.insert(results.end(), 6, {{NAN, NAN, NAN}});
                continue;
            }
            double w[6][20], u = at.u, v = at.v;
            if (of_uvs) table.EvaluateBasisFaceVarying(*handle, u, v, w[0], w[1], w[2], w[3], w[4], w[5]);
            else table.EvaluateBasis(*handle, u, v, w[0], w[1], w[2], w[3], w[4], w[5]);
            auto indices = of_uvs ? table.GetPatchFVarValues(*handle) : table.GetPatchVertices(*handle);

            // OpenSubdiv's derivatives are not those by u and v in two cases. In a part of an n-gon each
            // order is doubled, and in a triangle that is upside down the second ones change sign.
            Far::PatchParam param = table.GetPatchParam(*handle);
            double first = param.NonQuadRoot() ? 0.5 : 1.0;
            double second = first * first * (mesh.scheme == Sdc::SCHEME_LOOP && param.IsTriangleRotated() ? -1 : 1);
            for (int i = 0; i < 6; i++) {
                double scale = i == 0 ? 1.0 : i < 3 ? first : second;
                results.emplace_back();
                for (int k = 0; k < indices.size(); k++) results.back().AddWithWeight(points[indices[k]], scale * w[i][k]);
            }
        }
        print(results);
    }
}

// ---- Tables, for the benchmark's kernels ----

static void print(const Far::StencilTable& table) {
    print(table.GetSizes());
    print(table.GetOffsets());
    // Either may have room to spare.
    size_t entries = table.GetOffsets().back() + table.GetSizes().back();
    print(table.GetControlIndices().data(), entries);
    print(table.GetWeights().data(), entries);
}

static const Far::StencilTable& last_stencils(const TopologyRefiner& refiner, bool of_uvs) {
    Far::StencilTableFactory::Options options;
    options.generateOffsets = true;
    options.generateIntermediateLevels = false;
    if (of_uvs) options.interpolationMode = Far::StencilTableFactory::INTERPOLATE_FACE_VARYING;
    return *Far::StencilTableFactory::Create(refiner, options);
}

static void stencils(const Mesh& mesh, int level, bool of_uvs) {
    TopologyRefiner& refiner = refine_uniformly(mesh, level, of_uvs, of_uvs);
    print_faces(refiner, of_uvs);
    print(last_stencils(refiner, of_uvs));
}

// Stands for the last level's points and their limits, and so notes the weights of OpenSubdiv's limit masks.
struct MaskRecorder {
    vector<int> starts, indices;
    vector<float> weights;
    MaskRecorder& operator[](int) { return *this; }
    void Clear() { starts.push_back(indices.size()); }
    void AddWithWeight(int index, float weight) { indices.push_back(index), weights.push_back(weight); }
};

struct Indices {
    int operator[](int index) const { return index; }
};

// The stencils of limit points, with the weights of the position and of two tangents.
struct LimitTable {
    vector<int> sizes, indices;
    std::array<vector<float>, 3> weights;

    void add(int vertex, const std::array<MaskRecorder, 3>& masks, const Far::StencilTable& refined) {
        vector<int> own;
        vector<std::array<double, 3>> sums;
        for (int which = 0; which < 3; which++) {
            const MaskRecorder& mask = masks[which];
            for (int entry = mask.starts[vertex]; entry < mask.starts[vertex + 1]; entry++) {
                Far::Stencil stencil = refined.GetStencil(mask.indices[entry]);
                for (int k = 0; k < stencil.GetSize(); k++) {
                    size_t slot = std::find(own.begin(), own.end(), stencil.GetVertexIndices()[k]) - own.begin();
                    if (slot == own.size()) own.push_back(stencil.GetVertexIndices()[k]), sums.emplace_back();
                    sums[slot][which] += double(mask.weights[entry]) * stencil.GetWeights()[k];
                }
            }
        }
        sizes.push_back(own.size());
        indices.insert(indices.end(), own.begin(), own.end());
        for (const auto& sum : sums) {
            for (int which = 0; which < 3; which++) weights[which].push_back(sum[which]);
        }
    }
};

static void limit_stencils(const Mesh& mesh, int level) {
    TopologyRefiner& refiner = refine_uniformly(mesh, level, false);
    const Far::StencilTable* refined;
    std::array<MaskRecorder, 3> masks;
    std::thread beside([&] { refined = &last_stencils(refiner, false); });
    Far::PrimvarRefiner(refiner).Limit(Indices(), masks[0], masks[1], masks[2]);
    for (MaskRecorder& mask : masks) mask.Clear();
    beside.join();

    size_t count = refined->GetNumStencils();
    vector<LimitTable> parts(std::max(1u, std::thread::hardware_concurrency()));
    vector<std::thread> threads;
    for (size_t i = 0; i < parts.size(); i++) {
        threads.emplace_back([&, i] {
            size_t end = count * (i + 1) / parts.size();
            for (size_t vertex = count * i / parts.size(); vertex < end; vertex++) parts[i].add(vertex, masks, *refined);
        });
    }
    for (std::thread& thread : threads) thread.join();

    auto print_joined = [&](auto array_of) {
        uint64_t total = 0;
        for (LimitTable& part : parts) total += array_of(part)->size();
        fwrite(&total, sizeof total, 1, stdout);
        for (LimitTable& part : parts) fwrite(array_of(part)->data(), 4, array_of(part)->size(), stdout);
    };
    vector<int> offsets{0};
    for (LimitTable& part : parts) {
        for (int size : part.sizes) offsets.push_back(offsets.back() + size);
    }
    offsets.pop_back();
    print_faces(refiner, false);
    print_joined([](LimitTable& part) { return &part.sizes; });
    print(offsets);
    print_joined([](LimitTable& part) { return &part.indices; });
    for (int which = 0; which < 3; which++) print_joined([&](LimitTable& part) { return &part.weights[which]; });
}

// Prints the stencils of all the patches' points, the patches, and where each location lies among them.
static void patches(const Mesh& mesh, int isolation, const vector<Location>& locations) {
    TopologyRefiner& refiner = new_refiner(mesh, false);
    const Far::PatchTable& table = new_patch_table(refiner, isolation, false);
    Far::StencilTableFactory::Options options;
    options.generateOffsets = options.generateControlVerts = true;
    const Far::StencilTable* stencils = Far::StencilTableFactory::Create(refiner, options);
    if (auto* local = table.GetLocalPointStencilTable()) {
        stencils = Far::StencilTableFactory::AppendLocalPointStencilTable(refiner, stencils, local);
    }

    struct Coordinate {
        int patch, first_index;
        float u, v;
    };
    Far::PatchMap map(table);
    vector<Coordinate> coordinates;
    for (const Location& at : locations) {
        const auto* handle = map.FindPatch(at.face, at.u, at.v);
        if (!handle) throw std::runtime_error("a location lies in a hole");
        const int* first = table.GetPatchVertices(*handle).begin();
        coordinates.push_back({handle->patchIndex, int(first - table.GetPatchControlVerticesTable().data()), at.u, at.v});
    }
    vector<std::array<int, 4>> params;
    for (const Far::PatchParam& param : table.GetPatchParamTable()) {
        int shape = param.IsRegular() ? param.GetBoundary() : -1;
        params.push_back({param.GetU(), param.GetV(), param.GetDepth() - param.NonQuadRoot(), shape});
    }
    print(*stencils);
    print(table.GetPatchControlVerticesTable());
    print(params);
    print(coordinates);
}

// Prints the milliseconds that set-up takes, and the median of a frame, on one thread.
static void times(const Mesh& mesh, int level) {
    auto time = [](auto work) {
        auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
    };
    const Far::StencilTable* table;
    float set_up = time([&] { table = &last_stencils(refine_uniformly(mesh, level, false, false), false); });

    vector<float> control, refined(3 * table->GetNumStencils()), frames(5);
    for (const Point& point : mesh.positions) control.insert(control.end(), point.x.begin(), point.x.end());
    Osd::BufferDescriptor xyz(0, 3, 3);
    for (float& frame : frames) {
        frame = time([&] {
            Osd::CpuEvaluator::EvalStencils(control.data(), xyz, refined.data(), xyz, table->GetSizes().data(),
                                            table->GetOffsets().data(), table->GetControlIndices().data(),
                                            table->GetWeights().data(), 0, table->GetNumStencils());
        });
    }
    std::sort(frames.begin(), frames.end());
    print(vector<float>{set_up, frames[2]});
}

int main(int count, char** args) try {
    if (count < 5) throw std::runtime_error("usage: reference COMMAND SCHEME LEVEL MESH.obj [POINTS]");
    string command = args[1];
    int level = std::stoi(args[3]);
    Mesh mesh = read_mesh(args[2], args[4]);
    vector<Location> locations = count > 5 ? read_locations(args[5]) : vector<Location>();

    if (command == "refine") refine(mesh, level);
    else if (command == "evaluate") evaluate(mesh, level, locations);
    else if (command == "stencils") stencils(mesh, level, false);
    else if (command == "uv-stencils") stencils(mesh, level, true);
    else if (command == "limit-stencils") limit_stencils(mesh, level);
    else if (command == "patches") patches(mesh, level, locations);
    else if (command == "times") times(mesh, level);
    else throw std::runtime_error("there is no command " + command);
    return fflush(stdout);
} catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
