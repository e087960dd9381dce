struct Located {
    float3 position;
};

struct Star : Located {
    float mass;
    float* out;
};

__global__ void weigh_star(Star star) { *star.out = star.position.z * star.mass; }
